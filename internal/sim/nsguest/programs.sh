# borrow_programs gives the root in the working directory the machine's programs, and nothing else of the machine's.
borrow_programs() {
	for dir in usr bin sbin lib lib64 etc/alternatives; do
		if [ -L "/$dir" ]; then
			ln -sfn "$(readlink "/$dir")" "$dir"
		elif [ -d "/$dir" ]; then
			mkdir -p "$dir"
			mount --bind -o ro "/$dir" "$dir"
		fi
	done
}

keep_running() {
	while :; do
		"$@" || echo "$1 ended with status $?"
		sleep 1
	done
}

