#compdef portcullis portcullis-server portcullis-proxy age-plugin-portcullis
compadd -- ${(f)"$($words[1] --complete ${words[2,CURRENT-1]})"}
_files
