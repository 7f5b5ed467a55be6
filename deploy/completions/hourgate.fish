# The binary writes its own completions, so they always fit its version.
hourgate completion fish | source
