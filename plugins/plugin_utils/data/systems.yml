---
# A system is written as one of its `ids` and its version. `last_driver` is the last branch packaged for it.
systems:
  - {ids: [centos, rhel], version: "7", glibc: "2.17", last_driver: 550, source: &distros mayeut/pep600_compliance README}
  - {ids: [rocky, rhel, alma, almalinux, centos], version: "8", glibc: "2.28", source: *distros}
  - {ids: [rocky, rhel, alma, almalinux, centos], version: "9", glibc: "2.34", source: *distros}
  - {ids: [rocky, rhel, alma, almalinux, centos], version: "10", glibc: "2.39", source: *distros}
  - {ids: [ubuntu], version: "16.04", glibc: "2.23", source: *distros}
  - {ids: [ubuntu], version: "18.04", glibc: "2.27", source: *distros}
  - {ids: [ubuntu], version: "20.04", glibc: "2.31", source: *distros}
  - {ids: [ubuntu], version: "22.04", glibc: "2.35", source: *distros}
  - {ids: [ubuntu], version: "24.04", glibc: "2.39", source: *distros}
  - {ids: [debian], version: "10", glibc: "2.28", source: *distros}
  - {ids: [debian], version: "11", glibc: "2.31", source: *distros}
  - {ids: [debian], version: "12", glibc: "2.36", source: *distros}
  - {ids: [debian], version: "13", glibc: "2.41", source: *distros}
