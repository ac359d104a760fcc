#pragma once

#include <string>

namespace dorsal::test {

inline const std::string small_bvh =
    "HIERARCHY\r\nROOT Hips\r\n{\r\n OFFSET 0 0 0\r\n CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation "
    "Yrotation\r\n"
    " JOINT Left Arm {\r\n  OFFSET 0 2 0\r\n  CHANNELS 1 Xrotation\r\n  End Site { OFFSET 1 0 0 }\r\n }\r\n}\r\n"
    "MOTION\r\nFrames: 2\r\nFrame Time: .0083333\r\n0 0 0 0 0 0 0\r\n1 2 3 90 90 0 +45\r\n";

inline const std::string small_asf =
    "# A comment\n:units\n angle deg\n:root\n order TX TY TZ RX RY RZ\n:bonedata\n"
    " begin\n name hand\n direction 1 0 0\n length 1\n end\n"
    " begin\n name arm\n direction 0 1 0\n length 2\n axis 0 0 90 XYZ\n dof ry\n limits (-180 180)\n end\n"
    ":hierarchy\n begin\n root arm\n arm hand\n end\n";

inline const std::string small_amc =
    "#!OML\n:FULLY-SPECIFIED\n:DEGREES\n1\nroot 1 2 3 0 0 0\narm 0\n2\nroot 1 2 3 0 0 0\narm -90\n";

}  // namespace dorsal::test
