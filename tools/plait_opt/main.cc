#include "tools/plait_opt/driver.h"

int main(int argc, char **argv) { return plait::tool::runOptDriver(argc, argv); }
