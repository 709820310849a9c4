"""Where the metrics come from."""

TAVI = "TAVI kinematics paper"
GUIDEWIRE = "guidewire SVM paper"
SMOOTHNESS = "Balasubramanian et al. 2015"
FIELD = "common in the field; our definition"
