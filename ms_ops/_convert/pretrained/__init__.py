"""Model folders as other tools write them. Each format has a reader, which describes layers as `Coded`."""
