# limma as an oracle: Rscript limma.R values.csv samples.csv out.csv formula coefficients method
suppressMessages({library(limma); library(edgeR)})
arguments <- commandArgs(TRUE)
values <- as.matrix(read.csv(arguments[1], row.names = 1, check.names = FALSE))
samples <- read.csv(arguments[2], row.names = 1, stringsAsFactors = TRUE)
design <- model.matrix(as.formula(arguments[4]), samples)
tested <- grep(arguments[5], colnames(design))

analyse <- function() {
  if (arguments[6] == "trend") return(eBayes(lmFit(values, design)[, tested], trend = TRUE))
  counts <- DGEList(values)
  counts <- calcNormFactors(counts[filterByExpr(counts, group = design[, tested[1]]), , keep.lib.sizes = FALSE])
  eBayes(lmFit(voom(counts, design), design)[, tested])
}
seconds <- replicate(if (arguments[6] == "voom") 3 else 1, system.time(fit <<- analyse())[["elapsed"]])
write.csv(data.frame(t = fit$t[, 1], difference = fit$coefficients[, 1], f = fit$F, p = fit$F.p.value), arguments[3])
cat(median(seconds))
