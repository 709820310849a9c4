"""The local web app, in which a user reviews, corrects, labels and rates a study's trials."""

from surgeme.review.server import serve

__all__ = ["serve"]
