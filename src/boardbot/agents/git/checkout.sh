# All that boardbot does with git in a checkout. It runs in the sandbox, because the agent controls
# the checkout's hooks and settings, and nothing that it reports is trusted.
#
# OBJECTS  the mirror's object folder       BRANCH, BASE_BRANCH  their names
# START    the commit that the turn began at    BASE  the base's commit
# PUSHED   the branch's commit on GitHub, if any    OWN_EMAIL  of boardbot's commits there
set -eu
export GIT_DIR="$PWD/.git" GIT_WORK_TREE="$PWD"
ref="refs/heads/$BRANCH"

borrow() {
    mkdir -p .git/objects/info .git/info
    printf '%s\n' "$OBJECTS" >.git/objects/info/alternates
}

create() {
    rm -rf .git
    git init --quiet --template=
    borrow
}

# Clear what a killed or careless agent left half done.
recover() {
    borrow
    find .git -name '*.lock' -type f -exec rm -f {} +
    rm -rf .git/rebase-merge .git/rebase-apply .git/sequencer
}

switch_to() {
    git update-ref "$ref" "$1"
    printf 'ref: %s\n' "$ref" >.git/HEAD
}

contains() {
    git merge-base --is-ancestor "$1" HEAD
}

commit_all() {
    # Or `add` would store anew each file that was checked out in the same second as the index.
    git update-index -q --unmerged --refresh || true
    git add --all --ignore-errors || [ $? = 1 ]  # 1: a nested repository with no commit
    if [ -f .git/MERGE_HEAD ] || ! git diff --cached --quiet; then
        git commit --quiet --allow-empty --cleanup=whitespace --message "$1"
    fi
}

# Bring in a commit that HEAD lost. Where the two disagree, HEAD is the later word.
rejoin() {
    lost=$1
    shift
    git merge --quiet --no-commit --allow-unrelated-histories "$@" "$lost" || [ -f .git/MERGE_HEAD ]
    commit_all "Merge the branch's earlier commits"
}

# Check START out and merge the given refs. Prints the paths of the first conflict, left as it is.
# Stdin has the tags, for a new checkout, and then the attributes to merge with.
place() {
    given=$(cat)
    if [ -d .git ]; then
        recover
    else
        create
        printf '%s\n' "$given" | sed -n '/^[0-9a-f]/p' >.git/packed-refs
    fi
    rm -rf .git/info/attributes
    printf '%s\n' "$given" | sed '/^[0-9a-f]/d' >.git/info/attributes
    {
        printf 'update %s %s\n' "$ref" "$START" "refs/remotes/origin/$BASE_BRANCH" "$BASE"
        [ -z "$PUSHED" ] || printf 'update %s %s\n' "refs/remotes/origin/$BRANCH" "$PUSHED"
    } | git update-ref --stdin
    printf 'ref: %s\n' "$ref" >.git/HEAD
    if [ -f .git/setup-changes ]; then rm -f .git/setup-changes .git/index; fi  # and its marks
    git reset --quiet --hard
    git clean --quiet --force -d
    for other in "$@"; do
        if ! git merge --quiet --message "Merge origin/$other" "refs/remotes/origin/$other" >&2; then
            [ -f .git/MERGE_HEAD ]
            git diff --name-only --diff-filter=U -z
            return
        fi
    done
}

fingerprint() {
    git hash-object --no-filters -- "$1" 2>/dev/null || echo none
}

# Keep what `setup` did out of the commits. Prints the tracked files that it changed.
note_setup() {
    made=$(git ls-files --others --exclude-standard --directory)
    [ -z "$made" ] || printf '%s\n' "$made" | sed 's/[][*?\\ ]/\\&/g; s|^|/|' >>.git/info/exclude
    git diff -0 --name-only --diff-filter=MDT | grep -v '^"' | while IFS= read -r path; do
        printf '%s %s\n' "$(fingerprint "$path")" "$path" >>.git/setup-changes
        printf '%s\0' "$path"
    done
}

# A file that is still as `setup` left it is not work. It stays in place for `verify`.
overlook_setup() {
    [ -f .git/setup-changes ] || return 0
    while IFS= read -r line; do
        path=${line#* }
        mark=--no-assume-unchanged
        [ "$(fingerprint "$path")" != "${line%% *}" ] || mark=--assume-unchanged
        git update-index "$mark" -- "$path" || true  # the agent may have removed it
    done <.git/setup-changes
}

# Commit what is left, and put it all on the ticket's branch, on top of what is pushed. Prints the
# commit's id, a line with the files that were still in conflict, and a pack of the new objects.
collect() {
    exec 3>&1 1>&2
    if [ -d .git ] && [ ! -L .git ]; then recover; fi
    if ! git merge-base "$START" HEAD >/dev/null 2>&1; then
        # The history is gone or is another one. The files still are the work.
        last=$(git rev-parse --quiet --verify "$ref" 2>/dev/null) || last=
        if [ -z "$last" ] || ! git merge-base "$START" "$last" >/dev/null; then
            create
            last=$START
        fi
        switch_to "$last"
        git reset --quiet
    fi
    unmerged=$(git diff --name-only --diff-filter=U | tr '\n' '\t')
    overlook_setup
    commit_all "$1"

    read -r head <.git/HEAD
    strategy=--strategy-option=ours
    if [ "$head" != "ref: $ref" ]; then
        if git show-ref --quiet --verify "$ref"; then earlier=$ref; else earlier=$START; fi
        contains "$earlier" || rejoin "$earlier" "$strategy"
        switch_to HEAD
    fi
    if [ "$(git rev-parse HEAD)" = "$START" ]; then
        # The agent may have worked on a branch of its own, and left it again.
        aside=$(git for-each-ref --contains "$START" --no-merged HEAD --count=1 \
            --sort=-committerdate --format='%(objectname)' refs/heads)
        [ -z "$aside" ] || git merge --quiet --ff-only "$aside"
    fi
    if [ -n "$PUSHED" ] && anchor=$(git merge-base "$START" "$PUSHED") && ! contains "$anchor"; then
        # Pushed commits were rewritten. The agent may undo its own changes, but no person's.
        authors=$(git log --format='<%ae>' "HEAD..$anchor" "^$BASE")
        others=$(printf '%s\n' "$authors" | grep -cvxF -e "<$GIT_AUTHOR_EMAIL>" -e "<$OWN_EMAIL>") || true
        if [ "$head" = "ref: $ref" ] && [ "$others" = 0 ]; then
            strategy=--strategy=ours
        fi
        rejoin "$anchor" "$strategy"
    fi

    tip=$(git rev-parse HEAD)
    printf '%s\n%s\n' "$tip" "$unmerged" >&3
    [ "$tip" != "$START" ] || return 0
    printf '%s\n' "$tip" "^$START" "^$BASE" ${PUSHED:+"^$PUSHED"} |
        git pack-objects --quiet --revs --stdout >&3
}

"$@"
