"""What `status` and `doctor` find: whether it runs, reads and delivers."""
