"""Hand runs to a launcher of Hydra's: `dispatch` writes tickets, and each job's `share` starts a `worker`."""
