# The Poisson N-mixture model in unmarked: Rscript sites_unmarked.R SURVEY.csv [ENGINE] [K]
#
# The survey is laid out as for sites_numpyro.py. ENGINE is TMB (the default here) or C, and K defaults to unmarked's
# own choice. Prints JSON. The time covers the maximum-likelihood fit only, with no interval for the total.
suppressMessages(library(unmarked))
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1])
series <- function(stem) as.matrix(table[startsWith(names(table), paste0(stem, "."))])

began <- Sys.time()
survey <- unmarkedFramePCount(
  series("y"),
  siteCovs = table[c("elev", "length", "forest")],
  obsCovs = list(ivel = series("ivel"), date = series("date"))
)
settings <- list(~ ivel + date ~ elev + length + forest, survey, engine = if (is.na(arguments[2])) "TMB" else arguments[2])
if (!is.na(arguments[3])) settings$K <- as.integer(arguments[3])
fit <- suppressWarnings(do.call(pcount, settings))
seconds <- as.numeric(Sys.time() - began, units = "secs")
cat(sprintf('{"seconds": %f, "log_likelihood": %f}\n', seconds, -fit@negLogLike))
