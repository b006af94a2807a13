"""From audio or stored parameters to the feature vectors a model expects."""
