#include "tools/plait_ld/driver.h"

int main(int argc, char **argv) { return plait::tool::runLinker(argc, argv); }
