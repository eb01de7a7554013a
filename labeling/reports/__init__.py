"""Dynamic assessments, dashboards and exports."""
