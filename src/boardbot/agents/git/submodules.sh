# Repositories inside the checkout: submodules, and those that the agent made. Part of `checkout.sh`.

inside() {
    GIT_DIR=$PWD/$path/.git GIT_WORK_TREE=$PWD/$path git -C "./$path" "$@"
}

enter() {
    cd "./$1"
    export GIT_DIR="$PWD/.git" GIT_WORK_TREE="$PWD"
}

# Arguments: the folder of the repository that holds the submodule; then the submodule's path, name,
# address, commit and object folder. Stdin has its refs.
place_submodule() {
    enter "$1"
    git config --replace-all "submodule.$3.url" "$4"
    [ ! -L "$2" ] || refuse "$2 is a link."
    mkdir -p -- "$2"
    enter "$2"
    OBJECTS=$6
    if [ -d .git ] && [ ! -L .git ]; then recover; else create; fi
    rm -rf .git/refs/remotes .git/refs/tags .git/info/attributes
    cat >.git/packed-refs
    printf '%s\n' "$5" >.git/HEAD
    reset_files
    report
}

# Empty the folder of a submodule that was not fetched, unless `setup` cloned the right commit.
# Arguments: the folder, and the commit.
clear_submodule() {
    path=$1
    if [ -f "$path/.git/objects/info/alternates" ] ||
        [ "$(inside rev-parse HEAD 2>/dev/null)" != "$2" ]; then
        rm -rf -- "$path"
        mkdir -p -- "$path"
    fi
}

# Set `state` to a submodule's commit and a digest of the edits in it. Either may be `none`.
read_state() {
    at=none edits=
    if [ -e "$path/.git" ]; then
        at=$(inside rev-parse -q --verify HEAD 2>/dev/null) || at=none
        edits=$(inside diff HEAD -- 2>/dev/null) || true
    elif [ -d "$path" ]; then
        edits=$(ls -A -- "$path")
    fi
    if [ -n "$edits" ]; then edits=$(lines "$edits" | git hash-object --stdin); else edits=none; fi
    state="$at $edits"
}

print_state() {
    read_state
    printf '%s %s\n' "$state" "$name"
}

note_submodules() {
    survey
    each '? 160000 *' print_state >.git/submodule-states
}

# Set `noted` to the state in which the turn found this submodule, or to nothing.
read_noted() {
    noted=
    [ -f .git/submodule-states ] || return 0
    while IFS= read -r line; do
        if [ "${line#* * }" = "${name%/}" ]; then noted=${line%" ${name%/}"}; fi
    done <.git/submodule-states
}

is_declared() {
    git config --file .gitmodules --fixed-value --get-regexp '^submodule\..*\.path$' "${path%/}" \
        >/dev/null 2>&1
}

pointer_in() {
    git rev-parse -q --verify "$1:$path" || echo none
}

# Have git take a nested repository for a plain folder, which it does once it tracks a file there.
# The entry names no real file, so `git add` drops it again.
take_files() {
    git update-index --force-remove -- "${path%/}"
    git update-index --add --cacheinfo 100644 "$(git hash-object -w --stdin)" \
        "${path%/}/.boardbot-no-such-file"
    again=yes
}

# A merge moves a submodule's pointer and leaves its folder, so `git commit -a` moves it back.
follow_base() {
    heads=HEAD
    [ ! -f .git/MERGE_HEAD ] || heads='HEAD MERGE_HEAD'
    old=$(git merge-base "$BASE" "$START") && new=$(git merge-base "$BASE" $heads) || return 0
    [ "$old" != "$new" ] && [ "$blob" = "$first" ] && [ "$blob" = "$(pointer_in "$old")" ] ||
        return 0
    blob=$(pointer_in "$new")
    if [ "$blob" = none ]; then
        git update-index --force-remove -- "$path"
        again=yes
    else
        git update-index --cacheinfo 160000 "$blob" "$path"
    fi
}

stage_submodule() {
    first=$(pointer_in "$START")
    follow_base
    [ "$blob" != none ] || return 0
    read_state
    read_noted
    if ! is_declared; then
        if [ ! -d "$path" ]; then
            return 0
        elif [ "$state" != "$noted" ] && [ "$state" != 'none none' ]; then
            take_files
            return 0
        fi
    elif [ "$edits" != none ] && [ "$edits" != "${noted#* }" ]; then
        refuse "The submodule $name is read-only, and its files were changed. Undo that."
    fi
    case $at in
        none | "$first" | "${noted% *}") overlook ;;
        *) blob=$at ;;
    esac
    if [ "$at" != none ] && [ "$blob" != "$first" ] && [ "$blob" != "$(pointer_in "$BASE")" ] &&
        holder=$(inside for-each-ref --count=1 --contains "$blob" refs/remotes refs/tags) &&
        [ -z "$holder" ]; then
        refuse "The submodule $name is read-only: commit $blob exists only here, and cannot be" \
            "pushed. Check out and add a commit that its repository has."
    fi
}

stage_nested() {
    read_noted
    if [ -n "$noted" ]; then  # a submodule that has been removed, but for its folder
        rm -rf -- "$path"
    elif ! is_declared; then
        take_files
    fi
}

# Keep each submodule where it is unless the agent moved it. Of other repositories, take the files.
stage_repositories() {
    while :; do
        again= overlooked=
        each "H 160000 *" stage_submodule
        each '\? */' stage_nested
        each '\? "*/"' stage_nested
        [ -n "$again" ] || return 0
        survey_work
    done
}
