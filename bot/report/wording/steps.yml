# For the steps of several problems, joined into one.
allow_all: read the changes, then allow them
ask_all: send it all back in one message
pass_all: read the changes and, if you agree to each of these, post
