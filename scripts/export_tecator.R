# Writes shrinkstats/datasets/tecator.csv from the `meats` data of R's modeldata package.
# Run from the repository root: Rscript scripts/export_tecator.R
meats <- as.data.frame(modeldata::meats)
spectra <- meats[sprintf("x_%03d", 1:100)]
names(spectra) <- round(seq(850, 1050, length.out = 100), 2)
tecator <- cbind(meats[c("water", "fat", "protein")], spectra)
write.csv(tecator, "shrinkstats/datasets/tecator.csv", row.names = FALSE, quote = FALSE)
