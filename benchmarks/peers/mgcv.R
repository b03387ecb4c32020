# Rscript mgcv.R TRAIN TEST: prints the CPU seconds of bam(discrete=TRUE), and its log loss.
suppressMessages(library(mgcv))
files <- commandArgs(TRUE)
train <- read.csv(files[1])
table <- rbind(train, read.csv(files[2]))
inside <- seq_len(nrow(train))

terms <- c()
for (name in setdiff(names(train), "y")) {
  values <- table[[name]]
  if (is.numeric(values)) {
    if (anyNA(values[inside])) {
      terms <- c(terms, paste0(name, "_missing"))
      table[[tail(terms, 1)]] <- 1 * is.na(values)
    }
    values[is.na(values)] <- median(values[inside], na.rm = TRUE)
    distinct <- length(unique(values[inside]))
    terms <- c(terms, if (distinct >= 10) sprintf("s(%s, bs='cr')", name) else name)
  } else { # A level has no penalty here, so a rare one joins the commonest.
    counts <- sort(table(values[inside]), decreasing = TRUE)
    values <- factor(ifelse(values %in% names(counts)[counts >= 20], values, names(counts)[1]))
    if (nlevels(values) > 1) terms <- c(terms, name)
  }
  table[[name]] <- values
}

times <- c()
while (length(times) < 3 && sum(times) < 2) {
  spent <- system.time(
    model <- suppressWarnings(bam(reformulate(terms, "y"), binomial, table[inside, ], discrete = TRUE))
  )
  times <- c(times, spent[1] + spent[2])
}
p <- predict(model, table[-inside, ], type = "response")
cat(min(times), -mean(log(ifelse(table$y[-inside] == 1, p, 1 - p))), "\n")
