# unmarked's fits to the example files, which tests/fits/test_peers.py pins: Rscript examples_unmarked.R
suppressMessages(library(unmarked))
birds <- read.csv("examples/birds.csv")
counts <- as.matrix(birds[paste0("count.", 1:3)])
sites <- data.frame(forest = birds$forest / 100)
visits <- list(wind = as.matrix(birds[paste0("wind.", 1:3)]))
show <- function(name, fit) cat(name, sprintf("%.4f", c(-fit@negLogLike, coef(fit))), "\n")

for (mixture in c("P", "NB")) {
  show(mixture, pcount(~ wind ~ forest, unmarkedFramePCount(counts, sites, visits), K = 150, mixture = mixture))
}
found <- unmarkedFrameOccu((counts > 0) * 1, sites, visits)
show("occu", occu(~ wind ~ forest, found))
show("occuRN", occuRN(~ wind ~ forest, found, K = 150))

reaches <- read.csv("examples/electrofishing.csv")
passes <- unmarkedFrameMPois(as.matrix(reaches[paste0("pass", 1:3)]), reaches["length"], type = "removal")
show("multinomPois", multinomPois(~ 1 ~ log(length), passes))
