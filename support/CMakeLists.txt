lockstep_library(lockstep_support FOLDERS . USES fmt::fmt)
lockstep_tests(support_tests FOLDERS tests USES lockstep_support)
