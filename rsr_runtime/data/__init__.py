"""Files that users keep: pictures, frame sets and clips, and the recorders that write them."""
