# limma as an oracle: Rscript limma_time.R values.csv samples.csv out.csv formula coefficients
# The coefficients that match the pattern are tested together, as topTable does.
suppressMessages({library(limma); library(splines)})
arguments <- commandArgs(TRUE)
values <- as.matrix(read.csv(arguments[1], row.names = 1, check.names = FALSE))
samples <- read.csv(arguments[2], row.names = 1, stringsAsFactors = TRUE)
design <- model.matrix(as.formula(arguments[4]), samples)
tested <- grep(arguments[5], colnames(design))
fit <- eBayes(lmFit(values, design)[, tested], trend = TRUE)
last <- length(tested)
write.csv(data.frame(f = fit$F, p = fit$F.p.value, t = fit$t[, last], change = fit$coefficients[, last]), arguments[3])
