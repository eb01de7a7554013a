"""What each release stored. Every later one must open it whole, so never rewrite a folder."""
