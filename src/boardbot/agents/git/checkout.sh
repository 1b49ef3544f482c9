# All that boardbot does with git in a checkout. It runs in the sandbox, because the agent controls
# the checkout's hooks and settings, and nothing that it reports is trusted.
#
# OBJECTS  the mirror's object folder       BRANCH, BASE_BRANCH  their names
# START    the commit that the turn began at    BASE  the base's commit
# PUSHED   the branch's commit on GitHub, if any    OWN_EMAIL  of boardbot's commits there
#
# `files.sh` and `submodules.sh` are put in front of this file.
set -eu
export GIT_DIR="$PWD/.git" GIT_WORK_TREE="$PWD" LC_ALL=C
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
    stage
    if [ -f .git/MERGE_HEAD ] || ! git diff --cached --quiet; then
        git commit --quiet --allow-empty --cleanup=whitespace --message "$1"
    fi
}

# Bring in a commit that HEAD lost. Where the two disagree, HEAD is the later word.
rejoin() {
    lost=$1
    shift
    git merge --quiet --no-commit --allow-unrelated-histories "$@" "$lost" || [ -f .git/MERGE_HEAD ]
    survey_work
    commit_all "Merge the branch's earlier commits"
}

differing() {
    git diff --name-only --no-renames --ignore-submodules "$1" "$2" --
}

# Whether HEAD has newer commits of the base and none of their changes, as it does after the usual
# way to squash, `git reset --soft origin/main`.
undoes_base() {
    old=$(git merge-base "$BASE" "$START") && new=$(git merge-base "$BASE" HEAD) || return 1
    differing "$old" "$new" >.git/base-changes
    differing "$START" "$new" | grep -axFf .git/base-changes >.git/to-gain || return 1
    ! differing "$new" HEAD | grep -aqvxFf - .git/to-gain &&
        differing "$START" HEAD | grep -aqvxFf - .git/to-gain
}

# Make the files those of HEAD. Ignored ones stay.
reset_files() {
    export GIT_LFS_SKIP_SMUDGE=1  # the objects are fetched later
    git reset --quiet --hard 2>/dev/null || { rm -f .git/index && git reset --quiet --hard; }
    survey
    if has_marks; then
        unmark print_name
        git reset --quiet --hard
        survey
    fi
    tidy_files
}

tidy_files() {
    git clean --quiet --force --force -d  # twice, for the folder of a removed submodule
    if has_attributes; then
        use_lfs
        keep_as_stored
    fi
}

print_conflict() {
    printf 'conflict %s\0' "$path"
}

print_submodule() {
    printf 'submodule %s %s\0' "$blob" "$path"
}

# Print what is in conflict, and what is yet to be fetched.
report() {
    each 'M *' print_conflict
    each 'H 160000 *' print_submodule
    each "M 160000 * 2$tab*" print_submodule
    [ -z "$lfs" ] || printf 'lfs\0'
}

# Check START out and merge the given refs, up to the first conflict, which is left as it is.
# Stdin has the tags, for a new checkout, and then the attributes to merge with.
place() {
    given=$(cat)
    if [ -d .git ]; then
        recover
    else
        create
        printf '%s\n' "$given" | sed -n '/^[0-9a-f]/p' >.git/packed-refs
    fi
    rm -rf .git/info/attributes .git/info/sparse-checkout .git/config.worktree \
        .git/setup-changes .git/submodule-states
    printf '%s\n' "$given" | sed '/^[0-9a-f]/d' >.git/info/attributes
    {
        printf 'update %s %s\n' "$ref" "$START" "refs/remotes/origin/$BASE_BRANCH" "$BASE"
        [ -z "$PUSHED" ] || printf 'update %s %s\n' "refs/remotes/origin/$BRANCH" "$PUSHED"
    } | git update-ref --stdin
    printf 'ref: %s\n' "$ref" >.git/HEAD
    reset_files
    for other in "$@"; do
        git merge --quiet --message "Merge origin/$other" "refs/remotes/origin/$other" >&2 ||
            [ -f .git/MERGE_HEAD ]
        survey
        tidy_files
        [ ! -f .git/MERGE_HEAD ] || break
    done
    report
}

# For each id on stdin, print the LFS object's size and its bytes, or -1 if it is not here.
send_lfs() {
    while read -r folder id; do
        file=.git/lfs/objects/$folder/$id
        if [ -f "$file" ]; then wc -c <"$file" && cat "$file"; else echo -1; fi
    done
}

# Commit what is left, and put it all on the ticket's branch, on top of what is pushed. Prints the
# commit's id and whether LFS is in use, a line with the files that were still in conflict, and a
# pack of the new objects.
collect() {
    exec 3>&1 1>&2
    if [ -d .git ] && [ ! -L .git ]; then recover; fi
    if ! fork=$(git merge-base "$START" HEAD 2>/dev/null); then
        # The history is gone or is another one. The files still are the work.
        last=$(git rev-parse --quiet --verify "$ref" 2>/dev/null) || last=
        if [ -z "$last" ] || ! git merge-base "$START" "$last" >/dev/null; then
            create
            last=$START
        fi
        switch_to "$last"
        git reset --quiet
    fi
    [ -f .git/index ] || git reset --quiet  # or each tracked file that is ignored would go
    survey_work
    unmerged=
    if surveyed "${newline}M "; then
        each 'M *' require_decision
        unmerged=$(each 'M *' print_name | tr '\n' '\t')
    fi
    commit_all "$1"
    if [ "$fork" != "$START" ] && undoes_base; then
        git reset --quiet --soft "$START"
        survey_work
        commit_all "$1"
    fi

    read -r head <.git/HEAD
    strategy=--strategy-option=ours
    if [ "$head" != "ref: $ref" ]; then
        if git show-ref --quiet --verify "$ref"; then earlier=$ref; else earlier=$START; fi
        contains "$earlier" || rejoin "$earlier" "$strategy"
        switch_to HEAD
    fi
    tip=$(git rev-parse HEAD)
    if [ "$tip" = "$START" ]; then
        # The agent may have worked on a branch of its own, and left it again.
        aside=$(git for-each-ref --contains "$START" --no-merged HEAD --count=1 \
            --sort=-committerdate --format='%(objectname)' refs/heads)
        [ -z "$aside" ] || git merge --quiet --ff-only "$aside"
        tip=${aside:-$tip}
    fi
    if [ -n "$PUSHED" ] && anchor=$(git merge-base "$START" "$PUSHED") && ! contains "$anchor"; then
        # Pushed commits were rewritten. The agent may undo its own changes, but no person's.
        authors=$(git log --format='<%ae>' "HEAD..$anchor" "^$BASE")
        others=$(printf '%s\n' "$authors" | grep -cvxF -e "<$GIT_AUTHOR_EMAIL>" -e "<$OWN_EMAIL>") || true
        began=$(git merge-base "$BASE" "$anchor") || began=HEAD
        if [ "$head" = "ref: $ref" ] && [ "$others" = 0 ] && contains "$began"; then
            strategy=--strategy=ours
        fi
        rejoin "$anchor" "$strategy"
        tip=$(git rev-parse HEAD)
    fi

    [ ! -d .git/lfs ] || lfs=lfs
    printf '%s %s\n%s\n' "$tip" "$lfs" "$unmerged" >&3
    [ "$tip" != "$START" ] || return 0
    printf '%s\n' "$tip" "^$START" "^$BASE" ${PUSHED:+"^$PUSHED"} |
        git pack-objects --quiet --revs --stdout >&3
}

"$@"
