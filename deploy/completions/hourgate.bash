# The binary writes its own completions, so they always fit its version.
eval "$(hourgate completion bash)"
