"""Why rules match or fail to: `casline explain`, and the warnings of `casline check`."""
