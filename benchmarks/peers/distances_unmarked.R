# The jays' negative binomial distance model in unmarked: Rscript distances_unmarked.R JAYS.csv
#
# Prints JSON. The time covers the maximum-likelihood fit only, with unmarked's own K and no interval for the total.
suppressMessages(library(unmarked))
table <- read.csv(commandArgs(trailingOnly = TRUE)[1])
points <- as.data.frame(scale(table[table$distbegin == 0, c("elevation", "chaparral")]))

began <- Sys.time()
survey <- unmarkedFrameGDS(
  y = matrix(table$count, ncol = 3, byrow = TRUE), siteCovs = points, numPrimary = 1,
  dist.breaks = c(0, 100, 200, 300), survey = "point", unitsIn = "m"
)
fit <- gdistsamp(
  ~ chaparral + I(chaparral^2) + elevation, ~1, ~chaparral, survey,
  keyfun = "halfnorm", output = "abund", mixture = "NB"
)
seconds <- as.numeric(Sys.time() - began, units = "secs")
left_out <- sum(lfactorial(table$count))  # a constant that gdistsamp does not include
cat(sprintf('{"seconds": %f, "log_likelihood": %f}\n', seconds, -fit@negLogLike - left_out))
