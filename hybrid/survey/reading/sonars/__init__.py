"""One reader for each make of recording. Each has `read_recording(path) -> Recording`."""
