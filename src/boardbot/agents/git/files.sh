# Telling what the agent changed from what only looks changed. Part of `checkout.sh`.
#
# A `name` is a path as git prints it: one line, in quotes if it is odd. Git reads names back.
tab='	'
newline='
'

unquote() {
    path=$1
    case $1 in \"*)
        path=${1#\"}
        path=$(printf '%s' "${path%\"}" | sed 's/\\\\/\\134/g; s/\\"/\\042/g; s/%/%%/g')
        path=$(printf "/$path/")
        path=${path#/}
        path=${path%/}
    esac
}

lines() {
    [ -z "$1" ] || printf '%s\n' "$1"
}

refuse() {
    printf '%s\n' "$*" >&2
    exit 1
}

# Set `survey` to the entries that need more than `git add`. Most repositories have none.
survey() {
    survey=$(git ls-files -v --stage "$@" |
        grep -aE "^[^H?]|^. 160000 |^\? .*/\"?\$|[/$tab ]\.gitattributes\"?\$") || true
}

# Call a function for each surveyed entry that matches a pattern, with the entry's fields set.
each() {
    while IFS= read -r entry; do
        case $entry in $1) ;; *) continue ;; esac
        case $entry in
            \?*) name=${entry#? } ;;
            *) name=${entry#*"$tab"} mode=${entry#? } blob=${entry#? * } ;;
        esac
        mode=${mode%% *} blob=${blob%% *}
        unquote "$name"
        "$2" </dev/null
    done <<EOF
$survey
EOF
}
mode= blob=

surveyed() {
    case $newline$survey$newline in *$1*) return 0 ;; esac
    return 1
}

has_attributes() {
    surveyed .gitattributes
}

print_name() {
    printf '%s\n' "$name"
}

print_name_if_present() {
    if [ -e "$path" ] || [ -L "$path" ]; then print_name; fi
}

# Undo `--assume-unchanged` and `--skip-worktree`, for the latter where the function names a file.
unmark() {
    each '[a-z] *' print_name | git update-index --no-assume-unchanged --stdin
    each '[Ss] *' "$1" | git update-index --no-skip-worktree --stdin
}

has_marks() {
    surveyed "$newline[a-zS] "
}

overlook() {
    overlooked=$overlooked$name$newline
}

# The names on stdin that are not in conflict.
merged() {
    grep -avxF -e "$(each 'M *' print_name)" || true
}

check_out_again() {
    [ -n "$1" ] || return 0
    lines "$1" | while IFS= read -r name; do
        unquote "$name"
        printf '%s\0' "$path"
    done | xargs -0 rm -f --
    lines "$1" | git checkout-index --force -u --stdin
}

# Some files are not stored as their attributes say, such as one with CRLF under `text`. Git would
# see a change in each, refuse to merge it, and rewrite every line. Turn conversion off for those.
keep_as_stored() {
    rm -f .git/unread-index
    odd=$(
        git ls-files --stage -- . ':(exclude,attr:filter=lfs)' | grep -a "^100... [0-9a-f]* 0$tab" |
            GIT_INDEX_FILE=$GIT_DIR/unread-index git update-index --index-info
        GIT_INDEX_FILE=$GIT_DIR/unread-index git ls-files --modified 2>/dev/null
        [ -z "$lfs" ] || git grep --cached -aL '^size [0-9]*$' -- ':(attr:filter=lfs)' | merged
    )
    lines "$odd" | sed -E 's/^"(.*)"$/\1/; s/\\\\|[*?[]/\\\\&/g
        s|.*|"/&" -text !eol -ident -filter !working-tree-encoding|' >>"$GIT_DIR/info/attributes"
    check_out_again "$odd"
}

find_lfs() {
    if [ -f "$path" ] && grep -qa '^[^#]*filter=lfs' -- "$path"; then lfs=lfs; fi
}

# If the repository uses Git LFS, set it up for the agent's git too, with no server to turn to.
use_lfs() {
    each '*.gitattributes*' find_lfs
    [ -n "$lfs" ] && command -v git-lfs >/dev/null || return 0
    git config --replace-all filter.lfs.process 'git-lfs filter-process'
    git config --replace-all filter.lfs.required true
    git config --replace-all lfs.url "file://$GIT_DIR"
    git config --replace-all lfs.skipDownloadErrors true
}
lfs=

# Replace pointers with the objects that the mirror has, in the repository in this folder.
fill_lfs() {
    enter "$1"
    survey
    check_out_again "$(git grep -Il '^oid sha256:' -- ':(attr:filter=lfs)' | merged)"
}

fingerprint() {
    if [ -L "$path" ]; then
        readlink -- "$path" | git hash-object --stdin
    else
        [ ! -x "$path" ] || printf x
        git hash-object --no-filters -- "$path" 2>/dev/null || echo none
    fi
}

# Keep what `setup` did out of the commits. Prints the tracked files that it changed.
note_setup() {
    git ls-files --others --exclude-standard --directory | sed -E '
        /^"/ { s/^"(.*)"$/\1/; s/[][*? ]/?/g; s/\\([0-7]{3}|.)/?/g; b done
        }
        s/[][*? ]/\\&/g
        :done
        s|^|/|' >>.git/info/exclude
    git diff -0 --name-only --diff-filter=MDT --ignore-submodules | while IFS= read -r name; do
        unquote "$name"
        printf '%s %s\n' "$(fingerprint)" "$name" >>.git/setup-changes
        printf '%s\0' "$path"
    done
    [ ! -f .git/submodule-states ] || note_submodules
}

# A file that is still as `setup` left it is not work. It stays in place for `verify`.
overlook_setup() {
    [ -f .git/setup-changes ] || return 0
    while IFS= read -r line; do
        name=${line#* }
        unquote "$name"
        if [ "$(fingerprint)" = "${line%% *}" ] && git cat-file -e ":0:$path" 2>/dev/null; then
            overlook
        fi
    done <.git/setup-changes
}

print_plain_file() {
    if [ -x "$path" ]; then seen=100755; else seen=100644; fi
    if [ "$seen" = "$mode" ] && [ -f "$path" ] && [ ! -L "$path" ]; then
        printf '%s %s\n' "$blob" "$name"
    fi
}

# Print the files that have the very bytes that are stored: a new attribute or filter is no edit.
unedited() {
    files=$(each "C * 0$tab*" print_plain_file)
    [ -n "$files" ] || return 0
    lines "$files" >.git/compared
    cut -d ' ' -f 2- .git/compared | git hash-object --no-filters --stdin-paths |
        paste -d ' ' - .git/compared | sed -n 's/^\([0-9a-f]*\) \1 //p'
}

# `git add --chmod=+x` leaves the file as it was, and adding it again would take the bit back.
keep_executable() {
    if [ -f "$path" ] && [ ! -L "$path" ] && [ ! -x "$path" ]; then
        case $(git --literal-pathspecs ls-tree "$START" -- "$path") in
            100755*) ;;
            *) chmod +x -- "$path" ;;
        esac
    fi
}

# Some conflicts leave no markers, and adding the file would drop the other side's change unseen.
require_decision() {
    if [ "$mode" != 160000 ]; then
        [ -f "$path" ] || return 0
        ours=$(git rev-parse -q --verify ":2:$path") || ours=
        theirs=$(git rev-parse -q --verify ":3:$path") || theirs=
        if grep -qa '^<<<<<<<' -- "$path"; then
            grep -qa '^oid sha256:' -- "$path" || return 0
        else
            [ "$(git hash-object -- "$path")" = "${ours:-$theirs}" ] || return 0
            if [ -n "$ours" ] && [ -n "$theirs" ] && grep -qI '' -- "$path"; then return 0; fi
        fi
    fi
    refuse "$name is still in conflict. Choose what it should hold, and run git add or git rm on it."
}

# Survey the files for a commit, hiding none. One that a sparse checkout left out is not deleted.
survey_work() {
    survey --cached --modified --others --exclude-standard
    if has_marks; then
        unmark print_name_if_present
        survey --cached --modified --others --exclude-standard
    fi
    if has_attributes; then use_lfs; fi
}

# Stage what `survey_work` found.
stage() {
    overlooked=
    stage_repositories
    overlook_setup
    each 'C 100755 *' keep_executable
    if has_attributes; then overlooked=$overlooked$(unedited); fi
    [ -z "$overlooked" ] ||
        lines "${overlooked%"$newline"}" | git update-index --assume-unchanged --stdin
    # Or `add` would store anew each file that was checked out in the same second as the index.
    git update-index -q --unmerged --refresh >/dev/null || true
    git add --all
}
