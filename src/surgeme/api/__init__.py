"""The flat functions that users call; `surgeme` exports them."""
