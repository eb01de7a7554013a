"""One archive of a whole site, which restores onto either database and in any later release."""
