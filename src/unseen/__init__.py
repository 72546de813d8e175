"""How many are there, given that I saw only some?"""
