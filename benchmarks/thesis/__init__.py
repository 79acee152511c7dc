"""The thesis's two studies, repeated: python -m benchmarks.thesis [simulation] [movies]"""
