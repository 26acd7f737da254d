"""live(): the player, with a slider for each input.

sliders.py  answers the page's requests
nudge.py    checks a gradient with a small nudge, in words
page/       the page's JavaScript, CSS and HTML
"""
