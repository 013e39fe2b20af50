import gc

# Nearly all that a start or a transcript makes is still in use when the default threshold is reached.
gc.set_threshold(50_000)
