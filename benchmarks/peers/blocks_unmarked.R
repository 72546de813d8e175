# The Poisson N-mixture model with a random effect, in unmarked: Rscript blocks_unmarked.R SURVEY.csv
#
# The survey is long, with site, visit, count, the site covariates e, f and block, and the visit covariate d.
# Prints JSON. The time covers the maximum-likelihood fit only, with unmarked's own K.
suppressMessages(library(unmarked))
table <- read.csv(commandArgs(trailingOnly = TRUE)[1])
wide <- function(name) tapply(table[[name]], table[c("site", "visit")], sum)
sites <- table[match(rownames(wide("count")), table$site), c("e", "f", "block")]
sites$block <- factor(sites$block)

began <- Sys.time()
survey <- unmarkedFramePCount(wide("count"), siteCovs = sites, obsCovs = list(d = wide("d")))
fit <- suppressWarnings(pcount(~ d ~ e + f + (1 | block), survey))
seconds <- as.numeric(Sys.time() - began, units = "secs")
cat(sprintf('{"seconds": %f, "log_likelihood": %f}\n', seconds, -fit@negLogLike))
