"""Files, frames and logs to typed columns."""
