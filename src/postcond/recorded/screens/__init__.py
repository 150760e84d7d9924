"""A phone's element tree, as evidence.

source --tree.py--> widgets --ios.py, android.py--> parts --surveying.py--> a survey, as of a page
"""
