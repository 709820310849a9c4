"""The method of Lin et al. (2006): stacked samples, LDA, and a Bayes decision per frame."""
