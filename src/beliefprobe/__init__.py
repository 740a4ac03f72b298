"""Does a language model know when it is wrong?"""
