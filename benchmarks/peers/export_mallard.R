# Write the mallard counts that come with unmarked as a wide table: Rscript export_mallard.R FILE.csv
data(mallard, package = "unmarked")
visits <- function(values, stem) setNames(as.data.frame(values), paste0(stem, ".", 1:3))
table <- cbind(
  site = seq_len(nrow(mallard.y)),
  visits(mallard.y, "y"),
  mallard.site,
  visits(mallard.obs$ivel, "ivel"),
  visits(mallard.obs$date, "date")
)
write.csv(table, commandArgs(trailingOnly = TRUE)[1], row.names = FALSE)
