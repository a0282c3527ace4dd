#!/bin/sh
# Stands in for a C compiler and an archiver where nothing is linked: it leaves an empty file for each output.
previous=
for argument; do
    case $previous:$argument in
    -o:* | cq*:*.a) : >"$argument" ;;
    *:-out:*) : >"${argument#-out:}" ;;
    esac
    previous=$argument
done
