"""The shipped person detector's network, training and export, and DETR, its teacher."""
