predstate_add_folders()
