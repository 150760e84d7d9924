"""Firefox, through WebDriver BiDi."""
