"""Each agent under the policies that apply to it, for the dashboard."""
