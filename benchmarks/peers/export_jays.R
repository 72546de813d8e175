# Write the island scrub-jay counts that come with unmarked, with a row for each band: Rscript export_jays.R FILE.csv
data(issj, package = "unmarked")
site <- rep(seq_len(nrow(issj)), each = 3)
table <- data.frame(
  site = site,
  distbegin = c(0, 100, 200),
  distend = c(100, 200, 300),
  count = as.vector(t(issj[, 1:3])),
  elevation = issj$elevation[site],
  chaparral = issj$chaparral[site]
)
write.csv(table, commandArgs(trailingOnly = TRUE)[1], row.names = FALSE)
