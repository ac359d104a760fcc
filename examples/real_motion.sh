#!/usr/bin/env bash
# Writes manifests that run both papers' programs on public motion capture. docs/stimuli.md describes the sets.
# Usage: real_motion.sh DATA OUT, where DATA holds the directories cmu_mocap and msr_kinect_skeletons.
set -euo pipefail
data=$(realpath "$1")
mkdir -p "$2"
cd "$2"
header=file,actor,action,class,skeleton,fps,joints,event_frame

# Few subjects do all three actions, so each "actor" is a group of them. No subject is in two groups.
awk -F, -v at="$data/cmu_mocap/" -v header=$header '
    BEGIN { print header; split("02 05 06;09 14 07 08;16 10;35 49 12;127 13 118 26 27 29 32", groups, ";") }
    $5 ~ /^(walk|run|jump)$/ {
        for (g in groups) if (index(" " groups[g] " ", " " $4 " "))
            print at $1 ",group " g "," $5 "," $6 "," ($2 ? at $2 : "") ",,," $10
    }' "$data/cmu_mocap/manifest.csv" >tacchetti_cmu.csv

# Four trials of each action that has so many, spread evenly through its list.
awk -F, -v at="$data/cmu_mocap/" -v header=$header '
    NR == FNR { total[$5]++; next }
    FNR == 1 { print header; next }
    $6 && total[$5] >= 4 && seen[$5]++ == int(taken[$5] * total[$5] / 4) {
        print at $1 ",instance " ++taken[$5] "," $5 "," $6 "," ($2 ? at $2 : "") ",,," $10
    }' "$data/cmu_mocap/manifest.csv" "$data/cmu_mocap/manifest.csv" >peng_cmu.csv

# The two Kinect sets differ in noise, so they are never mixed. Only standing takes are used, since sitting would give
# the action away. Tracking fails as a walker leaves, so clips come from the middle.
kinect() {
    awk -F, -v at="$data/msr_kinect_skeletons/" -v header=$header -v wanted="$1" -v subjects="$2" -v actors="$3" '
        BEGIN { print header }
        $1 ~ wanted && $5 >= 20 && (subject = substr($2, length($2) - 1) + 0) <= subjects {
            class = $3 ~ /walk|jogging/ ? "locomotory" : $3 ~ /wave/ ? "social" : "instrumental"
            format = $1 ~ /^daily/ ? "30,kinect" : "15,msr-action3d"
            print at $1 ",group " (subject - 1) % actors + 1 "," $3 "," class ",," format "," int($5 / 2)
        }' "$data/msr_kinect_skeletons/manifest.csv"
}
kinect '^daily_activity/a(01|02|13)_.*_e02' 10 5 >tacchetti_kinect.csv
kinect '^action3d/.*_e01' 10 4 >peng_kinect.csv
