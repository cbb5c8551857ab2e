"""What frameworks need on an accelerator, as the `[port.ID]` entries of the packs say."""
