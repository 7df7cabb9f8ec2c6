integration_tests += []
