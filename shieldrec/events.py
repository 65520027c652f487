"""What a user did with an item: the bits of `Ratings.events`."""

VIEWED = 1  # a view, click or play
ENGAGED = 2  # a cart, like, bookmark, share or comment
BOUGHT = 4  # a purchase that was not cancelled or returned
REVIEWED = 8  # a review, with or without stars
CANCELLED = 16  # a cancellation or return
