"""Plan a campaign, choose its scenarios, and run it or record its attempts."""
